import numpy


def smooth(x):
    return numpy.zeros(len(x) - 1) + x[1:] + x[:-1]
