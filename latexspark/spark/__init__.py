"""Everything that touches Spark: it carries batches to the logic, and stores what comes back."""

import warnings

# Rows reach Python as Arrow batches, so pyspark's conversions to pandas are not used.
warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas", FutureWarning)
