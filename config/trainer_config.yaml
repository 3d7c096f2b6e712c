# A starting point for any game:
#   mla-watch train config/trainer_config.yaml --run-id=secondRun

# These apply to every behavior, whatever its Behavior Name is in Unity.
default_settings:
  trainer_type: ppo
  hyperparameters:
    batch_size: 1024          # steps in one gradient step; 32 to 512 suits discrete actions
    buffer_size: 10240        # steps gathered before each update; several times batch_size
    learning_rate: 3.0e-4     # the first thing to lower when reward is unsteady
    learning_rate_schedule: linear
    beta: 5.0e-3              # pay for exploring; raise it if entropy falls too soon
    epsilon: 0.2              # how far one update may move the policy
    lambd: 0.95
    num_epoch: 3
  network_settings:
    normalize: false          # true helps when observations are not within -1 and 1
    hidden_units: 128
    num_layers: 2
  reward_signals:
    extrinsic:
      gamma: 0.99             # how far ahead the agent cares: about 100 decisions
      strength: 1.0
  time_horizon: 64
  max_steps: 1000000          # the decisions of all agents together
  summary_freq: 10000         # 100 points on each curve, so that trouble shows early
  checkpoint_interval: 50000  # something to go back to
  keep_checkpoints: 5

# Settings for one behavior, on top of those above.
behaviors:
  # The built-in practice game is tiny, and learns in under a minute.
  PracticeGame:
    hyperparameters:
      batch_size: 256
      buffer_size: 1024
      learning_rate: 1.0e-3
    network_settings:
      hidden_units: 32
    max_steps: 40000
    summary_freq: 1000
    checkpoint_interval: 5000

# Runs go to summaries/<run-id>, where `tensorboard --logdir=summaries` finds them.
checkpoint_settings:
  results_dir: summaries
