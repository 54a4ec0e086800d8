"""Finds the commands and the hooks, and adds them to GDB.

Every start of GDB pays for what they import. So a slow module that few users need is imported
where it is used.
"""

import importlib
import pkgutil
from collections.abc import Iterator
from types import ModuleType

from jitlens import cache, command, command_hooks, commands, hooks


def _modules_of(package: ModuleType) -> Iterator[ModuleType]:
    for module in pkgutil.iter_modules(package.__path__):
        yield importlib.import_module(f"{package.__name__}.{module.name}")


def start() -> None:
    cache.install()
    command_hooks.install()
    command.Prefix()
    for module in _modules_of(commands):
        for value in vars(module).values():
            is_command = isinstance(value, type) and issubclass(value, command.Command)
            if is_command and value.__module__ == module.__name__:
                value()
    for module in _modules_of(hooks):
        module.install()
