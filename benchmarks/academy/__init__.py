"""Steps games, and sends them to the trainer, as Unity's package 3.0.0 does. Only `connection` needs the trainer."""

from .agent import Agent, Area, Group
from .sensors import BufferSensor, CameraSensor, GridSensor, RaySensor, Stack
from .stepping import Academy

__all__ = ["Academy", "Agent", "Area", "BufferSensor", "CameraSensor", "GridSensor", "Group", "RaySensor", "Stack"]
