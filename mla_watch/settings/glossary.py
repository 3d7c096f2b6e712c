"""What the trainer's settings do, in plain words."""

from dataclasses import dataclass

from mla_watch.wording import as_typed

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


@dataclass(frozen=True)
class Setting:
    # Its place under a behavior, or in the file for one that is about the game.
    key: str
    means: str
    # Empty where `lint` has a range for it.
    usual_text: str = ""

    @property
    def name(self) -> str:
        return self.key.rpartition(".")[2]

    @property
    def usual(self) -> str:
        return self.usual_text or " to ".join(map(as_typed, TYPICAL[self.key]))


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
        "`TrainingAreaReplicator`.",
        "1, if you copied the areas by hand",
    ),
    Setting(
        "env_settings.seed",
        "Where the trainer's random numbers start. The flag is `--seed`. Runs with other seeds show how much is luck.",
        "-1, which picks a new one for each launch",
    ),
)


def setting_named(name: str) -> Setting | None:
    """By its name, or by its key as advice gives it."""
    wanted = name.lower().replace(" ", "_").replace("-", "_")
    return next((setting for setting in SETTINGS if f".{setting.key}".endswith(f".{wanted}")), None)
