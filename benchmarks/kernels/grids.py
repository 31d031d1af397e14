"""Stencils, images and simulations."""

import math

import numpy as np
from harness import kernel, njit, size


@kernel(lambda r: (r.random(size(5000)), 1000))
def periodic_advection(u, steps):
    n = len(u)
    new = np.empty_like(u)
    for _ in range(steps):
        for i in range(n):
            new[i] = u[i] - 0.2 * (u[(i + 1) % n] - u[i - 1])
        u, new = new, u
    return u


@kernel(lambda r: (r.random((size(40, 3), size(40, 3), size(40, 3))), 30))
def heat_3d(a, steps):
    b = a.copy()
    for _ in range(steps):
        b[1:-1, 1:-1, 1:-1] = (
            a[2:, 1:-1, 1:-1]
            + a[:-2, 1:-1, 1:-1]
            + a[1:-1, 2:, 1:-1]
            + a[1:-1, :-2, 1:-1]
            + a[1:-1, 1:-1, 2:]
            + a[1:-1, 1:-1, :-2]
        ) / 6.0
        a, b = b, a
    return a


@kernel(lambda r: (r.random((size(150, 2), size(150, 2))), 40))
def gauss_seidel(u, sweeps):
    change = 0.0
    for _ in range(sweeps):
        for i in range(1, u.shape[0] - 1):
            for j in range(1, u.shape[1] - 1):
                old = u[i, j]
                u[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])
                change = max(change, abs(u[i, j] - old))
    return u, change


@kernel(lambda r: (r.integers(0, 2, (size(200, 2), size(200, 2))).astype(np.uint8), 20))
def life(board, steps):
    height, width = board.shape
    for _ in range(steps):
        new = np.zeros_like(board)
        for i in range(1, height - 1):
            for j in range(1, width - 1):
                neighbours = 0
                for di in (-1, 0, 1):
                    for dj in (-1, 0, 1):
                        neighbours += board[i + di, j + dj]
                if neighbours == 3 or (neighbours == 4 and board[i, j]):
                    new[i, j] = 1
        board = new
    return board


@kernel(lambda r: (r.random((size(700, 2), size(700, 2))),))
def sobel(image):
    out = np.zeros_like(image)
    for y in range(1, image.shape[0] - 1):
        for x in range(1, image.shape[1] - 1):
            gx = image[y - 1, x + 1] + 2 * image[y, x + 1] + image[y + 1, x + 1]
            gx -= image[y - 1, x - 1] + 2 * image[y, x - 1] + image[y + 1, x - 1]
            gy = image[y + 1, x - 1] + 2 * image[y + 1, x] + image[y + 1, x + 1]
            gy -= image[y - 1, x - 1] + 2 * image[y - 1, x] + image[y - 1, x + 1]
            out[y, x] = math.sqrt(gx * gx + gy * gy)
    return out


@kernel(lambda r: (r.integers(0, 256, (size(800, 2), size(800, 2), 3)).astype(np.uint8),))
def to_grey(rgb):
    out = np.empty(rgb.shape[:2], np.uint8)
    for y in range(rgb.shape[0]):
        for x in range(rgb.shape[1]):
            out[y, x] = int(0.299 * rgb[y, x, 0] + 0.587 * rgb[y, x, 1] + 0.114 * rgb[y, x, 2])
    return out


@kernel(lambda r: (r.random((size(300, 2), size(300, 2))), 2))
def box_blur_with_edges(image, radius):
    height, width = image.shape
    out = np.empty_like(image)
    for y in range(height):
        for x in range(width):
            total, count = 0.0, 0
            for v in range(max(0, y - radius), min(height, y + radius + 1)):
                for u in range(max(0, x - radius), min(width, x + radius + 1)):
                    total += image[v, u]
                    count += 1
            out[y, x] = total / count
    return out


@kernel(lambda r: (r.integers(0, 256, (size(1000, 2), size(1000, 2))).astype(np.uint8),))
def equalise(image):
    counts = np.zeros(256, np.int64)
    for value in image.ravel():
        counts[value] += 1
    table = (np.cumsum(counts) * 255 // image.size).astype(np.uint8)
    out = np.empty_like(image)
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            out[y, x] = table[image[y, x]]
    return out


@kernel(lambda r: (r.random((size(600, 2), 3)), r.random(size(600, 2))))
def nbody(position, mass):
    n = len(mass)
    acceleration = np.zeros((n, 3))
    for i in range(n):
        for j in range(n):
            dx = position[j, 0] - position[i, 0]
            dy = position[j, 1] - position[i, 1]
            dz = position[j, 2] - position[i, 2]
            r2 = dx * dx + dy * dy + dz * dz + 1e-3
            pull = mass[j] / (r2 * math.sqrt(r2))
            acceleration[i, 0] += pull * dx
            acceleration[i, 1] += pull * dy
            acceleration[i, 2] += pull * dz
    return acceleration


@kernel(lambda r: (r.random(size(900, 2)) * 30, r.random(size(900, 2)) * 30))
def lennard_jones(x, y):
    energy = 0.0
    for i in range(len(x)):
        for j in range(i + 1, len(x)):
            r2 = (x[i] - x[j]) ** 2 + (y[i] - y[j]) ** 2 + 0.5
            if r2 < 100.0:
                inverse6 = 1.0 / r2**3
                energy += 4.0 * (inverse6 * inverse6 - inverse6)
    return energy


@kernel(lambda r: (r.choice([-1, 1], (64, 64)), size(200_000)))
def ising(spins, moves):
    np.random.seed(1)
    n = len(spins)
    for _ in range(moves):
        i, j = np.random.randint(n), np.random.randint(n)
        change = 2 * spins[i, j] * (spins[i - 1, j] + spins[(i + 1) % n, j] + spins[i, j - 1] + spins[i, (j + 1) % n])
        if change <= 0 or np.random.random() < math.exp(-0.4 * change):
            spins[i, j] = -spins[i, j]
    return spins + 2


@kernel(lambda r: (size(500_000),))
def monte_carlo_pi(samples):
    np.random.seed(2)
    inside = 0
    for _ in range(samples):
        if np.random.random() ** 2 + np.random.random() ** 2 < 1.0:
            inside += 1
    return 4.0 * inside / samples


@njit
def pendulum(angle, speed):
    return speed, -9.81 * math.sin(angle) - 0.1 * speed


@kernel(lambda r: (r.random(size(400)), 300))
def pendulums(angles, steps):
    out = np.empty_like(angles)
    for i in range(len(angles)):
        angle, speed, h = angles[i], 0.0, 0.01
        for _ in range(steps):
            a1, s1 = pendulum(angle, speed)
            a2, s2 = pendulum(angle + 0.5 * h * a1, speed + 0.5 * h * s1)
            angle, speed = angle + h * a2, speed + h * s2
        out[i] = angle
    return out


@kernel(lambda r: (size(1_000_000),))
def integrate(n):
    total, h = 0.0, 3.0 / n
    for i in range(n):
        x = (i + 0.5) * h
        total += math.exp(-x * x) * math.cos(x)
    return total * h
