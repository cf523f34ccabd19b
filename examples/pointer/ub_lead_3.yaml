# Frermann and Klementiev, table 1: ub-lead-3, on unmixed articles.
base: [lead_3.yaml, base/unmixed.yaml]
trainer: {default_root_dir: runs/ub_lead_3}
