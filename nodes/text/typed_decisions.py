"""The words that decide an approval. The chat page uses these patterns too, so they must be valid JavaScript."""

import re

# These must match the whole message, so that "yes, but only one" approves nothing.
DECISION_PATTERNS = {
    "approve": re.compile(
        r"(?:y|yes|yes please|approve|confirm|确认|确定|批准|同意|是|是的)[\s.!。！]*", re.IGNORECASE
    ),
    "reject": re.compile(
        r"(?:n|no|nope|no,? thanks?(?: you)?|reject|cancel(?: it| that)?|never ?mind|forget it|don'?t"
        r"|(?:取消|拒绝|不同意|否|先?不|先?不要|不用|不需要|不退|算)了?吧?(?:[，, ]?谢谢)?)[\s.!。！]*",
        re.IGNORECASE,
    ),
}
