from mutaflow.stage import show


def run(context):
    show(f"free: {context.options!r}")
