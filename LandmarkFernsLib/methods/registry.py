"""Where each recipe and stage is, so that a model imports only what it uses."""

# "module:function" in this package; the function takes a TrainingSet and returns a Trained.
RECIPES = {
    "auto": "auto:train",
    "ferns": "ferns:train_regression",
    "ferns-classify": "ferns:train_classification",
    "ferns-global": "ferns:train_global",
    **dict.fromkeys(("swrrf", "grrf", "plrrf", "lgrrf", "wgrrf", "sarrf"), "rrf:train"),
}

# The module in `stages` of each class that a model file may name.
STAGES = {
    "PoseSearch": "pose_search",
    "LocalPasses": "local_passes",
    "Refinement": "refinement",
    "Confidence": "confidence",
    "BoxForests": "box_forests",
    "GlobalFerns": "global_ferns",
    "LocalClassifier": "local_classifier",
    "LocalFerns": "local_ferns",
}
