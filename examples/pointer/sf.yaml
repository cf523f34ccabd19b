# Frermann and Klementiev, table 1: sf, source factors.
base: ../ma_news.yaml
model:
  init_args:
    mechanisms: [{class_path: aspectsum.mechanisms.SourceFactors}]
trainer: {default_root_dir: runs/sf}
