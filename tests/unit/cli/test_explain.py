import os
import re
import subprocess
import sys

import pytest

from latexspark.cli import main


def test_explaining_a_text_does_not_import_spark(sample_config, model_directory, tmp_path):
    (tmp_path / "models").symlink_to(model_directory.parent)
    script = "import sys, latexspark.cli; latexspark.cli.main(sys.argv[1:]); assert 'pyspark' not in sys.modules"
    texts = ["--text", "Corvo Pro Kettle K20, 2200W [red]", "--text", "-"]
    output = subprocess.run(
        [sys.executable, "-c", script, "explain", sample_config, "-o", tmp_path, *texts],
        input="<li>Shipping weight 2.1 kg</li><li>Weighs 1.2 kg</li>",
        env=os.environ | {"PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
        check=True,
    ).stdout
    assert re.search(r"weight .*«1.2 kg».* TAKEN( +[01]\.\d\d){3}", output)
    assert re.search(r"«2200W» \[red\] +2200 W +TAKEN", output)


@pytest.mark.parametrize(
    ("options", "message"),
    [([], "either --id"), (["--id", "1", "--language", "fr"], "go with --text"), (["--text", "2 kg"], "no model in")],
)
def test_invalid_options_exit_with_status_2(sample_config, tmp_path, capsys, options, message):
    with pytest.raises(SystemExit, match="2"):
        main(["explain", str(sample_config), "-o", str(tmp_path), *options])
    assert message in capsys.readouterr().err
