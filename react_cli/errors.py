"""Every error that we raise on purpose. Each message names the cause and the next step."""


class ReactError(Exception):
    """The root: shown as one plain message, never as a traceback."""


class ConfigError(ReactError):
    """A setting or an input file is missing or wrong."""


class ProviderError(ReactError):
    """The model's server failed in a way that trying again did not or cannot mend."""


class ContextOverflow(ProviderError):
    """The prompt did not fit the model's window. The engine shrinks it and asks again."""


class StoreError(ReactError):
    """Saved conversations could not be read or written."""


class ToolError(ReactError):
    """A call failed. The message goes to the model, as it is, as the Observation."""
