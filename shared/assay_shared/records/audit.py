"""What audits measure."""

from typing import Literal

from assay_shared.validation import Model


class AuditRecord(Model):
    record_type: Literal["audit"] = "audit"


AuditingRecord = AuditRecord
