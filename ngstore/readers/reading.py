"""Helpers for reader plugins, which `ngstore.api` exports as `reading`.

They let a plugin apply the same limits, and treat columns and values in the same way, as the rest of ngstore.
"""

from ngstore.core.column_names import column_key as column_key
from ngstore.core.documents import id_for as id_for
from ngstore.readers.arrow import arrow_rows as arrow_rows
from ngstore.readers.columns import distinct_names as distinct_names
from ngstore.readers.columns import listed as listed
from ngstore.readers.columns import matching as matching
from ngstore.readers.decoding import MAX_ROW_LENGTH as MAX_ROW_LENGTH
from ngstore.readers.decoding import ROW_TOO_LONG as ROW_TOO_LONG
from ngstore.readers.decoding import UNDECODABLE as UNDECODABLE
from ngstore.readers.decoding import UNDECODABLE_CAUSE as UNDECODABLE_CAUSE
from ngstore.readers.formulas import unguard as unguard
from ngstore.readers.markup import visible_text as visible_text
from ngstore.readers.rows import FirstRows as FirstRows
from ngstore.readers.rows import former_ids_for as former_ids_for
from ngstore.readers.streams import check_expansion as check_expansion
from ngstore.readers.streams import expansion_limit as expansion_limit
from ngstore.readers.values import as_text as as_text
from ngstore.readers.values import is_chat as is_chat
from ngstore.readers.values import parse_json as parse_json
