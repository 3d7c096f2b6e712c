# What `--practice-variant teams` uses when it is given no config.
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
    max_steps: 16000
    summary_freq: 500
    checkpoint_interval: 4000
    self_play:
      save_steps: 2000
      swap_steps: 1000
      team_change: 8000
      window: 10
      play_against_latest_model_ratio: 0.2

checkpoint_settings:
  results_dir: summaries
