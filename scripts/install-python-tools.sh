#!/bin/sh
# Apart, because dbt's build needs another Python than Airflow's. 3.9 is the oldest that the launcher takes.
set -e
.ci/install-tools python python=3.13 uv ruff mypy
.ci/install-tools python39 python=3.9
.ci/install-tools dbt dbt-core=1.11.7
.ci/install-tools airflow apache-airflow=3.1.8 python=3.13 "sqlalchemy<2.1"
