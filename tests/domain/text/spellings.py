"""Ways in which an app may write a text again. A purge must find the text in each of them."""

import html
import json
import unicodedata
from urllib.parse import quote, quote_plus

SPELLINGS = [
    str,
    str.lower,
    str.upper,
    quote,
    quote_plus,
    lambda text: quote(quote(text)),
    lambda text: text.replace("-", " ").replace("@", " @ "),
    lambda text: text.replace("-", "").replace(" ", ""),
    lambda text: json.dumps(f"\n{text}"),
    lambda text: json.dumps(json.dumps(f"\t{text}")),
    lambda text: html.escape(text).replace("@", "&#64;"),
    lambda text: unicodedata.normalize("NFD", text),
]
