def finetune() -> None:
    raise NotImplementedError
