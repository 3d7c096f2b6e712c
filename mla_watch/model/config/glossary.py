"""What the trainer's settings do, in plain words."""

from dataclasses import dataclass

from mla_watch.model.wording import as_typed

# The ranges in Unity's manual.
TYPICAL = {
    "hyperparameters.learning_rate": (1e-5, 1e-3),
    "hyperparameters.beta": (1e-4, 1e-2),
    "hyperparameters.epsilon": (0.1, 0.3),
    "hyperparameters.lambd": (0.9, 0.95),
    "hyperparameters.num_epoch": (3, 10),
    "network_settings.hidden_units": (32, 512),
    "time_horizon": (32, 2048),
    "reward_signals.extrinsic.gamma": (0.8, 0.995),
    "reward_signals.curiosity.strength": (0.001, 0.1),
    "reward_signals.rnd.strength": (0.001, 0.01),
    "reward_signals.gail.strength": (0.01, 1),
}


# Other words for a setting, as Unity's manual and its users have them.
OTHER_NAMES = {
    "bc": "behavioral_cloning",
    "behavioural_cloning": "behavioral_cloning",
    "imitation_learning": "gail",
    "curriculum_learning": "curriculum",
    "lstm": "memory",
    "selfplay": "self_play",
    "ma_poca": "poca",
    "lambda": "lambd",
    "sampler": "sampler_type",
    "env": "env_path",
    "torch_device": "device",
}


@dataclass(frozen=True)
class Setting:
    """One entry of the glossary."""

    # Its place under a behavior, or in the file for one that is about the game.
    # A choice, such as `ppo`, stands behind the key that takes it.
    key: str
    means: str
    # Empty where `lint` has a range for it, or where no value is usual.
    usual_text: str = ""

    @property
    def name(self) -> str:
        return self.key.rpartition(".")[2]

    @property
    def usual(self) -> str:
        """The setting's usual value or range, as text. Empty if it has none."""
        return self.usual_text or " to ".join(map(as_typed, TYPICAL.get(self.key, ())))


SETTINGS = (
    Setting(
        "trainer_type",
        "The learning method. `sac` needs fewer steps than `ppo` and more computing, and `poca` is for teams.",
        "`ppo`",
    ),
    Setting("max_steps", "How many decisions to train for, counted over all agents of the behavior.", "5e5 to 1e7"),
    Setting(
        "time_horizon",
        "How many decisions of one agent are taken together, before the reward still to come is estimated. "
        "It should cover the time from an action to its reward.",
    ),
    Setting("summary_freq", "The steps between two points on each graph.", "About a hundredth of `max_steps`"),
    Setting("checkpoint_interval", "The steps between two saved models.", "About a tenth of `max_steps`"),
    Setting("keep_checkpoints", "How many saved models are kept. Older ones are deleted.", "5"),
    Setting("threaded", "Lets the game go on during an update. It rarely makes training faster.", "`false`"),
    Setting(
        "hyperparameters.learning_rate",
        "How far each update moves the network. Too high makes reward jump or collapse, and too low makes it slow.",
    ),
    Setting(
        "hyperparameters.learning_rate_schedule",
        "With `linear`, the learning rate falls to 0 at `max_steps`. With `constant`, it stays.",
        "`linear` for PPO and POCA, `constant` for SAC",
    ),
    Setting(
        "hyperparameters.batch_size",
        "How many decisions go into one change of the network. Keep it several times below `buffer_size`.",
        "32 to 512 with discrete actions; with continuous ones 512 to 5120, or 128 to 1024 for SAC",
    ),
    Setting(
        "hyperparameters.buffer_size",
        "How many decisions PPO and POCA gather for each update: more is steadier, and slower. "
        "For SAC, how many past decisions it remembers.",
        "2048 to 409600, or 50000 to 1000000 for SAC",
    ),
    Setting(
        "hyperparameters.beta",
        "How strongly PPO and POCA keep the actions random. "
        "Raise it if entropy falls before reward rises, and lower it if entropy never falls.",
    ),
    Setting("hyperparameters.epsilon", "How much one update may change the policy. Lower is steadier, and slower."),
    Setting(
        "hyperparameters.lambd",
        "How much an action is judged by the rewards that really followed, and not by the network's estimate. "
        "Higher is truer, and noisier.",
    ),
    Setting(
        "hyperparameters.num_epoch", "How many times an update goes through the buffer. Fewer is steadier, and slower."
    ),
    Setting(
        "hyperparameters.init_entcoef",
        "How strongly SAC explores at the start. It then adjusts this by itself.",
        "0.5 to 1 with continuous actions, 0.05 to 0.5 with discrete ones",
    ),
    Setting("hyperparameters.buffer_init_steps", "The steps that SAC gathers before it learns.", "1000 to 10000"),
    Setting(
        "hyperparameters.steps_per_update",
        "The steps between two updates of SAC. Lower learns from fewer steps, and takes more computing.",
        "1 to 20",
    ),
    Setting("hyperparameters.tau", "How fast SAC's target network follows the one that learns.", "0.005 to 0.01"),
    Setting(
        "network_settings.normalize",
        "Rescales each vector observation by its running mean and spread, so that large values do not drown the rest. "
        "It cannot be changed on a resume.",
        "`true` if observations go far outside -1 to 1, as world positions do; else `false`",
    ),
    Setting("network_settings.hidden_units", "The width of each layer. A harder task needs more, and trains slower."),
    Setting(
        "network_settings.num_layers",
        "How many layers the network has. A simple task learns faster with few.",
        "1 to 3",
    ),
    Setting("network_settings.vis_encode_type", "The network that reads cameras and grids.", "`simple`"),
    Setting(
        "network_settings.memory.memory_size",
        "The size of the agent's memory, for tasks where it must recall what it no longer sees. It must be even.",
        "32 to 256",
    ),
    Setting(
        "network_settings.memory.sequence_length", "How many decisions in a row the memory is trained on.", "4 to 128"
    ),
    Setting(
        "reward_signals.extrinsic.gamma",
        "How much a later reward counts. At 0.99 the agent looks about 100 decisions ahead, and at 0.9 about 10.",
    ),
    Setting(
        "reward_signals.extrinsic.strength",
        "What a reward signal is multiplied by. Keep curiosity, RND and GAIL from drowning the game's own reward.",
        "1 for `extrinsic`, 0.001 to 0.1 for `curiosity`, 0.001 to 0.01 for `rnd`, 0.01 to 1 for `gail`",
    ),
    Setting(
        "engine_settings.time_scale",
        "How many times faster than real time the game runs. The flag is `--time-scale`. Code that counts frames or "
        "real seconds acts differently at each speed, so move the agent and count time in `FixedUpdate`.",
        "20 to train, and 1 to watch",
    ),
    Setting(
        "engine_settings.no_graphics",
        "Runs a build without drawing, which is faster. The flag is `--no-graphics`. Camera sensors then see nothing.",
        "`true` for a build with no camera sensor",
    ),
    Setting(
        "env_settings.num_envs",
        "How many copies of the build play at once. The flag is `--num-envs`. Above 1 it needs a build, given with "
        "`--env`: the Editor is only one game.",
        "1 in the Editor; with a build, up to the number of CPU cores",
    ),
    Setting(
        "env_settings.num_areas",
        "How many training areas each game has. The flag is `--num-areas`. It works only in a scene with a "
        "`TrainingAreaReplicator`. In the Editor it does nothing while Build Only is ticked there, as it is by "
        "default from package 3.0 on.",
        "1, if you copied the areas by hand",
    ),
    Setting(
        "env_settings.seed",
        "Where the trainer's random numbers start. The flag is `--seed`. Runs with other seeds show how much is luck.",
        "-1, which picks a new one for each launch",
    ),
    Setting("behaviors", "Has a section for each Behavior Name in the game, with the settings that it trains by."),
    Setting(
        "default_settings",
        "Settings for every behavior. A behavior's own section overrides them, and one with no section trains by them.",
    ),
    Setting("hyperparameters", "How the network is updated. Which keys it takes depends on `trainer_type`."),
    Setting("network_settings", "The size and kind of the network, and how it takes its observations."),
    Setting(
        "trainer_type.ppo",
        "Proximal Policy Optimization. It fills a buffer with fresh play, learns from it and discards it. It is the "
        "steadiest method.",
        "The one to begin with",
    ),
    Setting(
        "trainer_type.sac",
        "Soft Actor-Critic. It keeps past play and learns from it many times, so it needs fewer steps than PPO and "
        "more computing.",
        "For a game that is slow to run",
    ),
    Setting(
        "trainer_type.poca",
        "MA-POCA, for teams. It works out each agent's part in a group reward, even after the agent has left. It "
        "takes PPO's settings.",
        "For agents in a `SimpleMultiAgentGroup`",
    ),
    Setting("trainer_type.mappo", "Multi-agent PPO, for teams. Trainers up to 1.1.0 do not have it."),
    Setting(
        "init_path",
        "A checkpoint whose weights this behavior begins from. The flag `--initialize-from` does that for all "
        "behaviors.",
    ),
    Setting(
        "even_checkpoints",
        "Spreads `keep_checkpoints` saves evenly over `max_steps`, in place of `checkpoint_interval`.",
        "`false`",
    ),
    Setting("framework", "Chose between TensorFlow and PyTorch in old releases. Today's trainer always uses PyTorch."),
    Setting(
        "hyperparameters.beta_schedule",
        "With `linear`, `beta` falls to almost 0 at `max_steps`. With `constant`, it stays.",
        "Left out",
    ),
    Setting(
        "hyperparameters.epsilon_schedule",
        "With `linear`, `epsilon` moves to 0.1 at `max_steps`. With `constant`, it stays.",
        "Left out",
    ),
    Setting(
        "hyperparameters.shared_critic",
        "Lets PPO's policy and value estimate share one network, which saves computing with cameras.",
        "`false`",
    ),
    Setting(
        "hyperparameters.save_replay_buffer",
        "Saves SAC's past play with the model, so that a resume goes on with it. The file can be very large.",
        "`false`",
    ),
    Setting(
        "hyperparameters.reward_signal_steps_per_update",
        "The steps between two of SAC's updates of a learned reward, such as GAIL.",
        "The same as `steps_per_update`",
    ),
    Setting(
        "network_settings.memory",
        "Gives the agent a memory (an LSTM), for tasks where it must recall what it no longer sees. It slows "
        "training, so try Stacked Vectors first.",
        "Left out",
    ),
    Setting(
        "network_settings.deterministic",
        "Always takes the likeliest action. The flag is `--deterministic`. The agent then does not explore.",
        "`false` while training",
    ),
    Setting(
        "network_settings.goal_conditioning_type",
        "With `hyper`, observations that are marked as a goal shape a layer's weights. With `none`, they are like "
        "any other.",
        "`hyper`",
    ),
    Setting(
        "reward_signals",
        "The rewards that the agent learns from, which are added up. Writing this section replaces the default, so "
        "list `extrinsic` in it.",
        "`extrinsic` alone",
    ),
    Setting(
        "reward_signals.extrinsic",
        "The game's own reward, from `AddReward` and `SetReward`.",
        "`strength` 1 and `gamma` 0.99",
    ),
    Setting(
        "reward_signals.curiosity",
        "An extra reward for actions whose outcome the agent cannot yet predict. It helps where the game's reward "
        "is rare. Randomness in the game can distract it.",
        "`strength` 0.001 to 0.1",
    ),
    Setting(
        "reward_signals.rnd",
        "Random Network Distillation: an extra reward for observations that the agent has seldom had. It helps "
        "where the game's reward is rare.",
        "`strength` 0.001 to 0.01",
    ),
    Setting(
        "reward_signals.gail",
        "Generative Adversarial Imitation Learning: an extra reward for playing like the recordings in `demo_path`. "
        "It favours long episodes.",
        "`strength` 0.01 to 1, and under 0.1 beside the game's reward if the recordings are imperfect",
    ),
    Setting(
        "reward_signals.gail.demo_path",
        "A `.demo` file from a Demonstration Recorder, or a folder of them. `behavioral_cloning` has the same key.",
    ),
    Setting(
        "reward_signals.gail.use_actions",
        "Makes GAIL compare the actions with the recordings too, and not only the observations.",
        "`false`",
    ),
    Setting(
        "reward_signals.gail.use_vail",
        "Limits what GAIL's judge can tell apart, which is steadier and slower.",
        "`false`",
    ),
    Setting(
        "reward_signals.curiosity.encoding_size",
        "The old name for `hidden_units` in a signal's own `network_settings`.",
        "Left out",
    ),
    Setting(
        "behavioral_cloning",
        "Trains the agent to take the very actions of the recordings in `demo_path`, beside its other learning. It "
        "gives a quick start.",
    ),
    Setting(
        "behavioral_cloning.steps", "The steps over which cloning fades out. With 0, it goes on for the whole run."
    ),
    Setting(
        "behavioral_cloning.samples_per_update",
        "The most recorded decisions that one update of cloning uses. With 0, it uses all.",
        "0",
    ),
    Setting(
        "self_play",
        "Trains an agent against saved copies of itself, in a game of two teams with different Team Ids. Watch ELO, "
        "and not reward. The last reward must be positive for a win, negative for a loss, and 0 for a draw.",
    ),
    Setting(
        "self_play.save_steps", "The steps between two saved opponents. More gives opponents that differ more in skill."
    ),
    Setting(
        "self_play.team_change",
        "The steps that one team learns for, before the other has its turn.",
        "5 times `save_steps`",
    ),
    Setting("self_play.swap_steps", "The opponent's steps between two changes of opponent."),
    Setting("self_play.window", "How many saved opponents are kept to choose from.", "10"),
    Setting(
        "self_play.play_against_latest_model_ratio",
        "The chance that the opponent is the newest policy, and not a saved one.",
        "0.5",
    ),
    Setting("self_play.initial_elo", "The rating that ELO starts from. Only its change means anything.", "1200"),
    Setting(
        "environment_parameters",
        "Numbers that the game reads with `Academy.Instance.EnvironmentParameters.GetWithDefault`. Each is a "
        "constant, a sampler or a curriculum.",
    ),
    Setting(
        "environment_parameters.NAME.curriculum",
        "A list of lessons that changes a parameter as the agent improves, from an easy game to the real one. The "
        "game must read the parameter. Reward often drops when a lesson begins.",
    ),
    Setting("curriculum.name", "What the trainer calls the lesson in its log."),
    Setting("curriculum.value", "The parameter's value in this lesson: a number, or a sampler."),
    Setting("curriculum.completion_criteria", "When the next lesson begins. Every lesson but the last needs it."),
    Setting("completion_criteria.behavior", "The Behavior Name whose reward or progress ends the lesson."),
    Setting(
        "completion_criteria.measure",
        "With `reward`, the lesson ends by the mean reward of the latest episodes. With `progress`, by the share of "
        "`max_steps` that is done.",
    ),
    Setting(
        "completion_criteria.threshold",
        "The lesson ends once `measure` is above this.",
        "A reward that the agent can reach, or 0 to 1 for `progress`",
    ),
    Setting(
        "completion_criteria.min_lesson_length",
        "The fewest episodes in the lesson. The mean reward is taken over about as many.",
        "100",
    ),
    Setting(
        "completion_criteria.signal_smoothing",
        "Mixes the reward measure with its previous value, so that one lucky moment counts less.",
        "`true`",
    ),
    Setting("completion_criteria.require_reset", "Resets the game when the lesson changes.", "`false`"),
    Setting(
        "environment_parameters.NAME.sampler_type",
        "Draws the parameter at random each time that the game reads it, so that the agent learns to cope with all "
        "its values.",
        "`uniform`",
    ),
    Setting("sampler_type.uniform", "Any value from `min_value` to `max_value`, each as likely."),
    Setting("sampler_type.gaussian", "A value around `mean`, with the spread `st_dev`."),
    Setting("sampler_type.multirangeuniform", "Any value in one of the `intervals`."),
    Setting("environment_parameters.NAME.sampler_parameters", "The numbers that its `sampler_type` needs."),
    Setting("sampler_parameters.min_value", "The lowest value of a `uniform` sampler."),
    Setting("sampler_parameters.max_value", "The highest value of a `uniform` sampler."),
    Setting("sampler_parameters.mean", "The middle of a `gaussian` sampler."),
    Setting("sampler_parameters.st_dev", "The standard deviation of a `gaussian` sampler."),
    Setting("sampler_parameters.intervals", "The ranges of a `multirangeuniform` sampler, such as `[[1, 2], [5, 6]]`."),
    Setting("env_settings", "Which game is started, and how many copies of it. A flag overrides its key."),
    Setting(
        "env_settings.env_path",
        "The build to train in. The flag is `--env`. Without one, the trainer waits for Play in the Editor.",
    ),
    Setting(
        "env_settings.env_args", "Arguments for the build. The flag is `--env-args`, and it takes all that follows it."
    ),
    Setting(
        "env_settings.base_port",
        "The port of the first copy of a build. Each further copy takes the next. The Editor uses 5004.",
        "5005",
    ),
    Setting("env_settings.timeout_wait", "The seconds that the trainer waits for the game to answer.", "60"),
    Setting(
        "env_settings.max_lifetime_restarts",
        "How many times the trainer starts a crashed game again. With -1, there is no limit.",
        "10",
    ),
    Setting(
        "env_settings.restarts_rate_limit_n",
        "How many restarts of a game are allowed within `restarts_rate_limit_period_s`.",
        "1",
    ),
    Setting(
        "env_settings.restarts_rate_limit_period_s", "The seconds within which `restarts_rate_limit_n` counts.", "60"
    ),
    Setting("engine_settings", "How Unity runs and draws the game. A flag overrides its key."),
    Setting(
        "engine_settings.width", "The width of a build's window, in pixels. It does not change a camera sensor.", "84"
    ),
    Setting(
        "engine_settings.height", "The height of a build's window, in pixels. It does not change a camera sensor.", "84"
    ),
    Setting("engine_settings.quality_level", "Which of the project's quality levels the game is drawn at.", "5"),
    Setting(
        "engine_settings.target_frame_rate", "The most frames drawn in a real second. With -1, there is no limit.", "-1"
    ),
    Setting(
        "engine_settings.capture_frame_rate",
        "Makes each frame count as this part of a second, times `time_scale`, however long it really takes.",
        "60",
    ),
    Setting(
        "engine_settings.no_graphics_monitor",
        "Draws only the first copy of a build, so that you can watch one.",
        "`false`",
    ),
    Setting("checkpoint_settings", "Where a run is saved, and what it starts from. A flag overrides its key."),
    Setting(
        "checkpoint_settings.run_id",
        "The name of the run, and of its folder. The flag is `--run-id`.",
        "A new one for each try",
    ),
    Setting("checkpoint_settings.results_dir", "The folder that holds the runs. The flag is `--results-dir`."),
    Setting(
        "checkpoint_settings.initialize_from",
        "A run whose weights this one begins from, at step 0. The flag is `--initialize-from`.",
    ),
    Setting("checkpoint_settings.resume", "Goes on with the run from its last checkpoint. The flag is `--resume`."),
    Setting("checkpoint_settings.force", "Starts afresh under a run-id that is taken. The flag is `--force`."),
    Setting("checkpoint_settings.inference", "Plays a saved model, and trains nothing. The flag is `--inference`."),
    Setting("checkpoint_settings.load_model", "The old name for `resume`.", "Left out"),
    Setting(
        "checkpoint_settings.train_model",
        "From old releases, which trained only when told to. It does nothing now.",
        "Left out",
    ),
    Setting("torch_settings", "Where PyTorch computes."),
    Setting(
        "torch_settings.device",
        "`cpu`, `cuda` or `cuda:0`. The flag is `--torch-device`.",
        "Left out, which takes the GPU if there is one",
    ),
    Setting("debug", "Makes the trainer log much more. The flag is `--debug`.", "`false`"),
)


def setting_named(name: str) -> Setting | None:
    """Finds a setting by its name, its flag or its key. Of a key, the longest end that is known counts."""
    wanted = name.lower().strip("-: ").replace(" ", "_").replace("-", "_")
    parts = OTHER_NAMES.get(wanted, wanted).split(".")
    for start in range(len(parts)):
        ending = "." + ".".join(parts[start:])
        for setting in SETTINGS:
            if f".{setting.key}".endswith(ending):
                return setting
    return None


def settings_under(section: Setting) -> list[Setting]:
    """The keys of a section, or the choices of a key."""
    return [setting for setting in SETTINGS if setting.key.split(".")[-2:-1] == [section.name]]
