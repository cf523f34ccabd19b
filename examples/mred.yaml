# The SALAS paper's recipe on the whole of MReD: bart-large-cnn, sent-ctrl, AdamW at 1e-5. It needs a GPU.
# salas/base/bart_mred.yaml says where it differs from the published run. The other settings are beside that file,
# and the paper's other rows are in salas/mred.
#
# Put github.com/Shen-Chenhui/MReD in .data/mred, or set --data.train.folder and its like.
base: salas/mred/salas_bart.yaml
trainer:
  default_root_dir: runs/mred
