"""Where each recipe and stage is, so that a model imports only what it uses."""

# "module:function" in this package; the function takes a TrainingSet and returns a Trained.
RECIPES = {
    "auto": "auto:train",
}

# The module in `stages` of each class that a model file may name.
STAGES = {
    "AutoLocator": "auto_locator",
}
