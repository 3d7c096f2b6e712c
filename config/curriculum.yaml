# A curriculum: the goal moves further away as the agent gets better.
#   mla-watch train config/curriculum.yaml --run-id=lessons --practice

behaviors:
  PracticeGame:
    trainer_type: ppo
    hyperparameters:
      batch_size: 256
      buffer_size: 1024
      learning_rate: 1.0e-3
    network_settings:
      hidden_units: 32
    max_steps: 40000
    summary_freq: 1000
    checkpoint_interval: 2000

environment_parameters:
  # Your game reads it with Academy.Instance.EnvironmentParameters.GetWithDefault.
  goal_distance:
    curriculum:
      - name: Near
        value: 0.4
        completion_criteria:
          measure: reward
          behavior: PracticeGame   # the Behavior Name, exactly
          threshold: 0.6           # mean reward must be above this
          min_lesson_length: 100   # over this many episodes
      - name: Middle
        value: 1.0
        completion_criteria:
          measure: reward
          behavior: PracticeGame
          threshold: 0.8
          min_lesson_length: 100
      - name: Far
        value: 1.5

checkpoint_settings:
  results_dir: summaries
