"""What scraping and exporting leave in place of text, as patterns for polars.

Its engine does not backtrack, and each open-ended part stops at the next start of its kind, so
the time is linear in the text.
"""


def _any_of(*patterns: str) -> str:
    return "(?:" + "|".join(patterns) + ")"


MARKUP = "(?is)" + _any_of(
    r"<script[\s>].*?(?:</script>|\z)",
    r"<style[\s>].*?(?:</style>|\z)",
    r"<!--.*?(?:-->|\z)",
    r"<[/!?]?[a-z][a-z0-9:-]*(?:\s[^<>]*|/)?>",
    r"&(?:nbsp|#160);",
    r"\[/?(?:b|i|u|url|img|quote|size|color|font|list|table|td|tr)(?:=[^\[\]]*)?\]",  # Forums.
    r"\{\{[^{}]*\}\}|\{%[^{}]*%\}",  # Templates that were never filled.
    r"[a-z0-9_.#:-]*\s?\{[^{}]*:[^{}]*\}",  # Style rules and JSON.
)

# A UTF-8 continuation byte, as Latin-1 or Windows-1252 shows it.
_TRAILING = r"[\x80-\xBF\u0152\u0153\u0160\u0161\u0178\u017D\u017E\u0192\u02C6\u02DC\u2013-\u2122]"
BROKEN_ENCODING = _any_of(
    rf"[\xC2-\xDF]{_TRAILING}|[\xE0-\xF4]{_TRAILING}{{2,3}}",
    r"[\xA1-\xFF]{4,}",  # Another script's legacy encoding, read as Latin-1.
    r"(?:[\u0420\u0421][\xA0-\xBF\u0401-\u040F\u0451-\u045F\u0490\u0491\u2013-\u2122]){2,}",
    r"[\uFFFD\x00-\x08\x0E-\x1F\x7F-\x9F]|锟斤拷",  # Bytes that no decoder could read.
    r"(?:\?{2,}[ ,.]+){2,}\?{2,}",  # Words that an encoder could not write.
    r"(?:%[0-9A-F]{2}|=[0-9A-F]{2}|\\x[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}){3,}",
    r"[A-Za-z0-9+/]{64,}={0,2}",  # Base64.
)

# No one writes these about something else, so they take the rest of their sentence with them.
_NOTICES = _any_of(
    r"(?:we|this (?:web)?site) uses? cookies",
    r"by (?:continuing|clicking|using this (?:web)?site)[a-z ,]{0,60} you (?:agree|accept|consent)",
    r"please (?:enable|turn on) (?:javascript|cookies)",
    r"you need to enable javascript",
    r"javascript (?:is|must be) (?:disabled|required|enabled)",
    r"your browser (?:does not support|is (?:not supported|out of date))",
    r"checking your browser",
    r"the (?:page|url) you (?:requested|are looking for|were looking for)",
    r"the requested (?:page|url|resource)",
    r"(?:subscribe to|sign up (?:for|to)) our newsletter",
    r"(?:subscribe|sign in|log in) to (?:continue reading|read)",
    r"you (?:are receiving|received) this (?:e-?mail|message) because",
    r"this (?:e-?mail|message) (?:and any (?:attachments|files)|is (?:confidential|intended))",
    r"if you (?:are not the intended recipient|have received this (?:e-?mail|message) in error)",
    r"this is an automat(?:ed|ically generated) (?:e-?mail|message|reply)",
    r"please do not reply to this",
    r"(?:copyright )?(?:©|\(c\)) ?[12][0-9]{3}",
    r"lorem ipsum",
)
# People also mention these, so they count only for their own length.
_LABELS = _any_of(
    r"all rights reserved|privacy policy|cookie (?:policy|settings)|accept (?:all )?cookies",
    r"terms (?:of (?:use|service)|(?:and|&) conditions)|skip to (?:main )?content|back to top",
    r"share (?:on|this on) (?:facebook|twitter|linkedin)|click here to unsubscribe",
    r"(?:error )?404:? (?:- )?(?:page )?not found|403 forbidden|500 internal server error",
    r"502 bad gateway|503 service (?:temporarily )?unavailable|504 gateway time-?out",
    r"\[(?:deleted|removed|object object)\]",
    r"版权所有|無断転載を禁じます|все права защищены|جميع الحقوق محفوظة",
    r"alle rechte vorbehalten|tous droits réservés|todos los derechos reservados",
)
BOILERPLATE = "(?i)" + _any_of(rf"{_NOTICES}[^.!?\n]*[.!?]?", rf"{_LABELS}\.?")

CUT_MARK = r"(?i)\s*(?:\.\.\.|…|\[(?:\.\.\.|…|truncated)\])\s*(?:read more|\[\+\d+ chars\])?\z"
