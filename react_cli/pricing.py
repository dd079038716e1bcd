"""What a request cost, from the price table bundled with genai-prices."""


def price(vendor: str, model: str, tokens_in: int, tokens_out: int, cached: int) -> float | None:
    """US dollars, or None for a model that the table does not know."""
    from genai_prices import Usage, calc_price  # slow to load, so only when a cost is shown

    usage = Usage(input_tokens=tokens_in, output_tokens=tokens_out, cache_read_tokens=cached)
    try:
        return float(calc_price(usage, model, provider_id=vendor).total_price)
    except (LookupError, ValueError):
        return None
