"""How a program answers an age plugin."""


class Prompts:
    """Answers the age plugins of recipients and identities. Override what your plugin needs.

    As it is, nobody answers, and the plugin decides what follows. `plugin` is its program's name.
    The texts come from the plugin, without control codes. An exception ends the plugin and the
    call, and passes through unchanged.
    """

    __module__ = "sealwright"

    def show(self, plugin: str, message: str, /) -> None:
        """Show a message, such as a request to touch a token."""

    def ask(self, plugin: str, question: str, secret: bool, /) -> str | None:
        """Return the answer, or `None` if nobody can give one. A PIN is `secret`."""
        return None

    def confirm(self, plugin: str, question: str, yes: str, no: str | None, /) -> bool | None:
        """Return whether the choice is `yes`, or `None` if nobody can make it."""
        return None
