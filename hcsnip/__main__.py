from hcsnip.cli import main

raise SystemExit(main())
