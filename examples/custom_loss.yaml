# The quickstart with a loss from my_losses.py in place of L3. Run it in this folder, where that file is:
#
#   aspectsum fit --config quickstart.yaml --config custom_loss.yaml
#   aspectsum validate --ckpt_path runs/custom_loss/model --trust my_losses
model:
  init_args:
    losses:
      current_aspect: {class_path: my_losses.CurrentAspect, init_args: {weight: 0.5}}
      consistency: null
trainer:
  default_root_dir: runs/custom_loss
