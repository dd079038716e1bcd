"""An invented bank: codes as arguments."""

ACCOUNTS = {"Nadia": "AC-204", "Wendell": "AC-771", "Suki": "AC-318"}
BALANCES = {"AC-204": 5400, "AC-771": 860, "AC-318": 12250}
RATES = {"EUR": 0.9, "JPY": 150, "GBP": 0.8}


def account_of(customer: str) -> str:
    """Get a customer's account id."""
    return ACCOUNTS[customer.title()]


def get_balance(account_id: str) -> int:
    """Get the balance of an account, in dollars."""
    return BALANCES[account_id.upper()]


def dollar_rate(currency: str) -> float:
    """Get how much one dollar buys of a currency, given its code."""
    return RATES[currency.upper()]
