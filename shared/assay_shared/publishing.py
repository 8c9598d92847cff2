"""What a suite may say about Weights & Biases."""

from assay_shared.validation import UserModel


class Publishing(UserModel):
    pass
