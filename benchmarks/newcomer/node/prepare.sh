npm install --no-package-lock --no-audit --no-fund --ignore-scripts
