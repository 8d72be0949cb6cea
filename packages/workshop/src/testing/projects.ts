const json = JSON.stringify;

export const MONOREPO = {
  "package.json": json({ private: true, workspaces: ["packages/*"] }),
  "packages/lib/package.json": json({ name: "lib", version: "1.0.0" }),
  "packages/lib/index.js": "module.exports = 'old'",
  "packages/app/package.json": json({
    name: "app",
    version: "1.0.0",
    bin: { greet: "main.js" },
    dependencies: { lib: "*" },
  }),
  "packages/app/main.js": "#!/usr/bin/env node\nconsole.log('hello', require('lib'))\n",
};

export const NPM_INSTALL = "npm install --offline --no-audit --no-fund --no-package-lock --silent";

/** It brings its own build backend, so that pip needs no index. */
export const PYTHON_PROJECT = {
  "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["build-tools"]\n',
  "src/shapes.py": "def main(): print('old')",
  "build-tools/backend.py": `
import os, zipfile
def build_editable(folder, *_, **__):
    name, info = "shapes-1-py3-none-any.whl", "shapes-1.dist-info/"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        wheel.writestr("__editable__.shapes.pth", os.path.abspath("src"))
        wheel.writestr(info + "METADATA", "Metadata-Version: 2.1\\nName: shapes\\nVersion: 1\\n")
        wheel.writestr(info + "WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr(info + "entry_points.txt", "[console_scripts]\\nshapes = shapes:main\\n")
        wheel.writestr(info + "RECORD", "")
    return name
`,
};

/** Running pip from the wheel that Python brings saves the seconds that it takes to install it. */
const PIP_WHEEL =
  "import ensurepip, glob, sysconfig; print(glob.glob((sysconfig.get_config_var('WHEEL_PKG_DIR') or ensurepip.__path__[0] + '/_bundled') + '/pip-*')[0])";

export const installEditable = (environment) =>
  `python3 -m venv --without-pip ${environment} && PYTHONPATH=$(python3 -c "${PIP_WHEEL}") ${environment}/bin/python -m pip install -q --no-index --disable-pip-version-check -e .`;
