# Writes the R fixtures in this folder: Rscript make_r_files.R
# It needs SummarizedExperiment, Matrix, survival, haven, bit64 and data.table.
suppressMessages(library(Biobase))
ids <- c("1-a", "2-b", "3-c", "4-d")
m <- matrix(c(1:11, NA), 3, dimnames = list(c("TP53", "NA", "MYC"), ids))
pheno <- data.frame(months = c(5.5, 10, NA, 20), status = factor(c("dead", "alive", "dead", "dead")),
                    grade = c(1L, NA, 2L, 3L), row.names = ids)
eset <- ExpressionSet(m / 2, AnnotatedDataFrame(pheno))
doubled <- ExpressionSet(m * 2, AnnotatedDataFrame(pheno))
saveRDS(eset, "eset.rds")
save(eset, doubled, file = "two_esets.rda", compress = "bzip2")
study <- list(counts = m, clinical = cbind(id = ids, data.frame(pheno, row.names = NULL))[4:1, ])
note <- "not a table"
save(study, note, file = "list.RData", compress = "xz")
write.table(data.frame(m / 2), "write_table.txt")
write.csv2(m / 2, "write_csv2.csv")
write.table(pheno, "write_table_clinical.txt", sep = "\t")

suppressMessages({library(SummarizedExperiment); library(Matrix)})
described <- DataFrame(pheno, site = Rle(c("a", "b"), c(3, 1)))
experiment <- SummarizedExperiment(list(halves = m / 2, counts = m), colData = described)
saveRDS(experiment, "experiment.rds")
ranged <- SummarizedExperiment(Matrix(m / 2, sparse = TRUE), colData = described,
                               rowRanges = GRanges("1", IRanges(1:3, width = 5, names = rownames(m))))
saveRDS(ranged, "ranged_experiment.rds")

counts <- matrix(c(0, 2, 0, 1, 0, 3), 2, dimnames = list(gene = c("g1", "g2"), id = c("A", "B", "C")))
by_column <- Matrix(counts, sparse = TRUE)
by_row <- as(by_column, "RsparseMatrix")
triplets <- as(by_column, "TsparseMatrix")
full <- Matrix(counts, sparse = FALSE)
pattern <- as(by_column, "nMatrix")
entrez <- data.frame(counts, row.names = c(7157L, 1956L))
huge <- sparseMatrix(1, 1, x = 1, dims = c(1e9, 2))
helper <- compiler::cmpfun(function(x) x + 1)
model <- lm(A ~ B, entrez)
save(by_column, by_row, triplets, full, pattern, entrez, huge, helper, model, file = "matrices.RData")
saveRDS(dist(t(counts)), "dist.rds")
saveRDS(list(counts, as.raw(1:3)), "raw_bytes.rds")

visits <- data.frame(
  id = c("A", "B", "C"),
  entry = as.Date(c("1969-12-31", "2020-02-29", NA)),
  day = data.table::as.IDate(c("2001-01-01", NA, "2001-01-03")),
  seen = as.POSIXct(c("2020-01-01 00:30", NA, "2020-07-01 12:00"), tz = "Asia/Tokyo"),
  wait = as.difftime(c(1, 2.5, NA), units = "weeks"),
  stage = addNA(factor(c("I", NA, "II"))),
  os = survival::Surv(c(5, 6, 7), c(1, 0, 1)),
  big = bit64::as.integer64(c("123456789012", NA, "3")),
  status = haven::labelled(c(1, 2, NA), c(alive = 1, dead = 2)),
  flag = c(TRUE, NA, FALSE)
)
visits$parsed <- strptime(c("2020-03-01", NA, "1999-12-31"), "%Y-%m-%d", tz = "UTC")
visits$drugs <- list(c("x", "y"), character(), "z")
subset <- data.frame(patient = c(3L, 1L, 2L, 9L), months = 1:4)[c(2, 4), ]
numbered <- data.frame(months = c(5, 6), row.names = c(1001L, 1002L))
words <- cbind(id = c("A", "B"), months = c("5", "6"))
save(visits, subset, numbered, words, file = "tables.RData")
