"""The services that we know by name. A new OpenAI-compatible one is a row here."""

from typing import NamedTuple

PROTOCOLS = ("auto", "native", "text")


class Preset(NamedTuple):
    base_url: str
    key_names: tuple[str, ...]
    default_model: str | None = None
    default_effort: str | None = None  # the reasoning effort that the default model needs
    vendor: str | None = None  # its name in the price table; None for a server of one's own
    url_name: str | None = None  # the variable that overrides `base_url`
    cap_name: str = "max_tokens"
    needs: tuple[str, ...] = ()  # fields that every assistant message must carry

    @property
    def hosted(self) -> bool:
        return self.vendor is not None


PRESETS = {
    "openai": Preset(
        "https://api.openai.com/v1",
        ("OPENAI_API_KEY",),
        default_model="gpt-6-luna",
        default_effort="none",  # it refuses tools on Chat Completions otherwise
        vendor="openai",
        url_name="OPENAI_BASE_URL",
        cap_name="max_completion_tokens",
    ),
    "groq": Preset(
        "https://api.groq.com",
        ("GROQ_API_KEY",),
        default_model="openai/gpt-oss-120b",
        default_effort="low",  # reasoning counts against the free tier's 8K tokens a minute
        vendor="groq",
        url_name="GROQ_BASE_URL",
        cap_name="max_completion_tokens",
    ),
    "gemini": Preset(
        "https://generativelanguage.googleapis.com/v1beta/openai/",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        default_model="gemini-3.5-flash-lite",
        vendor="google",
        needs=("thought_signature",),
    ),
    "anthropic": Preset(
        "https://api.anthropic.com/v1/",
        ("ANTHROPIC_API_KEY",),
        default_model="claude-haiku-5-5",
        vendor="anthropic",
    ),
    "deepseek": Preset(
        "https://api.deepseek.com",
        ("DEEPSEEK_API_KEY",),
        default_model="deepseek-flash",
        vendor="deepseek",
        needs=("reasoning_content",),
    ),
    "mistral": Preset("https://api.mistral.ai/v1", ("MISTRAL_API_KEY",), vendor="mistral"),
    "openrouter": Preset(
        "https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",), vendor="openrouter"
    ),
    "ollama": Preset("http://localhost:11434/v1", ("OLLAMA_API_KEY",)),
    "llamacpp": Preset("http://127.0.0.1:9931/v1", ("LLAMA_API_KEY",)),
    "vllm": Preset("http://localhost:8000/v1", ("VLLM_API_KEY",)),
    "lmstudio": Preset("http://localhost:1234/v1", ("LM_API_TOKEN",)),
}

CUSTOM = Preset("", ("REACT_API_KEY",))

MODEL_KEY_NAMES = frozenset(
    {name for preset in (*PRESETS.values(), CUSTOM) for name in preset.key_names}
    | {"OPENAI_ADMIN_KEY", "OPENAI_CUSTOM_HEADERS", "GROQ_CUSTOM_HEADERS", "HF_TOKEN"}
)
