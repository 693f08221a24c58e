"""./spark-submit.sh comparisons CONFIG -o OUT"""

import sys

from latexspark.cli import main

main(["comparisons", *sys.argv[1:]])
