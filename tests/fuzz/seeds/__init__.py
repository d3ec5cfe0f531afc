"""Valid inputs for each target, in the layout that its source reads."""


def pair(number):
    return number.to_bytes(2)


def piece(content):
    return pair(len(content)) + content
