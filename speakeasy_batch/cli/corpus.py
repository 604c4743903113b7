def corpus() -> None:
    raise NotImplementedError
