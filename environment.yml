# The development environment that ./dev builds. The libraries are those of pyproject.toml, for machines
# that cannot reach PyPI; tests/test_packaging.py holds the two lists together.
name: mutaflow
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - nodejs=24
  - dotnet-sdk=10
  - dotnet-aspnetcore=10
  - actionlint=1
  - biome=2.4
  - pip
  - setuptools>=77
  - defusedxml>=0.7
  - doit>=0.37,<0.38
  - filelock>=3.16
  - jinja2>=3.1
  - json5>=0.9
  - jsonschema>=4
  - msgspec>=0.19
  - platformdirs>=4
  - psutil>=6
  - pyyaml>=6
  - rich>=13
  - structlog>=25
  - watchfiles>=1
  - wcmatch>=10
  - anthropic>=1
  - check-jsonschema>=0.35
  - mcp>=1.28,<2
  - mypy>=1.20
  - openai>=2
  - pytest>=9
  - pytest-xdist>=3.8
  - python-build>=1
  - ruff>=0.16
  - types-psutil
  - types-pyyaml
