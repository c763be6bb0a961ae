from .controls import standardize as standardize
from .curves import error_curve as error_curve
from .curves import sample_size as sample_size
from .design import Design as Design
from .simulation import misclassification as misclassification
from .survival import survival_power as survival_power
from .unknown_k import choose_k as choose_k
from .unknown_k import count_curve as count_curve
