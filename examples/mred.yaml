# The SALAS paper's recipe on the whole of MReD: BART-large, sent-ctrl, AdamW at 1e-5. It needs a GPU.
# The settings are in salas/base, and the paper's other rows in salas/mred.
#
# Put github.com/Shen-Chenhui/MReD in .data/mred, or set --data.train.folder and its like.
base: salas/mred/salas_bart.yaml
trainer:
  default_root_dir: runs/mred
