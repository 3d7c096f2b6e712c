# SAC reuses old experience, so it needs fewer steps than PPO and more computing for each. It suits slow games.
#   mla-watch train config/sac.yaml --run-id=sac --practice

default_settings:
  trainer_type: sac
  hyperparameters:
    batch_size: 128
    buffer_size: 100000       # the replay buffer, not the steps between updates
    buffer_init_steps: 1000   # steps gathered before the first update
    learning_rate: 3.0e-4
    learning_rate_schedule: constant
    init_entcoef: 0.1         # pay for exploring; SAC has no beta
    steps_per_update: 10      # about the number of agents in the scene
    tau: 0.005
    save_replay_buffer: true  # without it, --resume forgets the experience
  max_steps: 500000
  summary_freq: 5000
  checkpoint_interval: 50000

behaviors:
  PracticeGame:
    hyperparameters:
      buffer_size: 20000
      learning_rate: 1.0e-3
      init_entcoef: 0.01
      steps_per_update: 20
      tau: 0.02
    network_settings:
      hidden_units: 32
    max_steps: 20000
    summary_freq: 500
    checkpoint_interval: 5000

checkpoint_settings:
  results_dir: summaries
