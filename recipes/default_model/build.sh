#!/usr/bin/env bash
# Rebuilds the default model. Run it with `make default-model`; a finished step is skipped.
# DATA names a directory that already has the public data sets (default: data/open).
set -euo pipefail
cd "$(dirname "$0")/../.."
export PATH=$PWD/.venv/bin:$PATH
data=${DATA:-data/open}
work=runs/default_model

train() {
  [ -f $work/$1/model.tar.gz ] || allennlp train training_configs/$1.jsonnet -s $work/$1 -f
}

[ -f "$data/twitter-sentiment.csv.gz" ] || python -m recipes.default_model.download "$data"
python -m recipes.default_model.prepare "$data" $work
train teacher
[ -f $work/student.parquet ] ||
  python -m recipes.default_model.distill "$data" $work $work/teacher/model.tar.gz
train student
python -m recipes.default_model.refine $work
[ -d $work/student_checkpoint ] || allennlp export $work/student -o $work/student_checkpoint
train student_refinement
cp $work/student_refinement/model.tar.gz iest_plugin/pretrained/default.tar.gz
