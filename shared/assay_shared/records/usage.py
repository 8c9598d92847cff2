"""What calls to language models used and cost."""

from typing import Literal

from assay_shared.validation import Model


class UsageRecord(Model):
    record_type: Literal["usage"] = "usage"


ModelRecord = UsageRecord
