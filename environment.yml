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
  - defusedxml>=0.7.1
  - doit>=0.37,<0.38
  - filelock>=3.16.1
  - jinja2>=3.1.2
  - json5>=0.9.5
  - jsonschema>=4.0.1
  - msgspec>=0.20,<1
  - platformdirs>=4
  - psutil>=6
  - pyyaml>=6
  - rich>=13.1
  - structlog>=25.2
  - watchfiles>=1.0.4
  - wcmatch>=10.1,<11
  - anthropic>=1.4,<2
  - check-jsonschema>=0.35
  - mcp>=1.28,<2
  - mypy>=1.20
  - openai>=2.15,<3
  - pytest>=9
  - pytest-xdist>=3.8
  - python-build>=1
  - ruff>=0.16
  - types-psutil
  - types-pyyaml
