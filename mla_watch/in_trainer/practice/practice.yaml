# What `train --practice` and `demo` use when they are given no config.
behaviors:
  PracticeGame:
    trainer_type: ppo
    hyperparameters:
      batch_size: 256
      buffer_size: 1024
      learning_rate: 1.0e-3
      learning_rate_schedule: constant
      beta: 5.0e-3
    network_settings:
      hidden_units: 32
      num_layers: 2
    max_steps: 40000
    summary_freq: 1000
    checkpoint_interval: 5000

checkpoint_settings:
  results_dir: summaries
