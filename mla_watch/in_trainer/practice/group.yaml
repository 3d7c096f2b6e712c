# What `--practice-variant group` uses when it is given no config.
behaviors:
  PracticeGame:
    trainer_type: poca
    hyperparameters:
      batch_size: 256
      buffer_size: 1024
      learning_rate: 1.0e-3
      learning_rate_schedule: constant
      beta: 5.0e-3
    network_settings:
      hidden_units: 32
      num_layers: 2
    max_steps: 12000
    summary_freq: 500
    checkpoint_interval: 4000

checkpoint_settings:
  results_dir: summaries
