from dataclasses import replace

import numpy as np

import LandmarkFernsLib as lf


def errors(found, points):
    return np.linalg.norm(found.best_guess - points, axis=1)


def mean_error(model, cases):
    return np.mean([errors(model.predict(case.image), case.true_positions) for case in cases])


def statuses(found):
    return np.array([point.status.value for point in found])


def with_points(case, points, image=None):
    landmarks = lf.Landmarks.from_positions(case.landmarks.labels, points)
    return replace(case, image=image or case.image, landmarks=landmarks)


def only(cases, labels):
    return [
        replace(c, landmarks=lf.Landmarks(tuple(map(c.landmarks.point, labels)))) for c in cases
    ]
