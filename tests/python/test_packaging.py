from pathlib import Path

import tomllib

ROOT = Path(__file__).parents[2]


def test_the_root_installs_the_same_package_as_the_sdk_folder():
    root, sdk = (tomllib.loads((folder / "pyproject.toml").read_text()) for folder in (ROOT, ROOT / "sdk/python"))
    assert root["project"] == sdk["project"]
    assert f'const release = "{sdk["project"]["version"]}"' in (ROOT / "internal/cli/version.go").read_text()
