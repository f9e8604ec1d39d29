"""Prints what the libraries in the given folder compute for twelve random atoms."""

import json
import sys

import numpy as np
import tensorflow as tf

ops, gradients = (tf.load_op_library(f"{sys.argv[1]}/lib{n}.so") for n in ("deepmd_op", "op_grads"))
random = np.random.default_rng(0)
neighbours, natoms = {"n_a_sel": 40, "n_r_sel": 0}, [12, 12, 6, 6]
coordinates, box = random.uniform(0, 8, (1, 36)), 8 * np.eye(3).reshape(1, 9)

descriptor, derivative, distances, nlist = ops.prod_env_mat_a(
    *(coordinates, [[0] * 6 + [1] * 6], natoms, box, [0] * 6),
    *(np.zeros((2, 160)), np.ones((2, 160))),
    rcut_a=-1,
    rcut_r=4,
    rcut_r_smth=1,
    sel_a=[20, 20],
    sel_r=[0, 0],
)
net = random.normal(size=descriptor.shape)
force = ops.prod_force_se_a(net, derivative, nlist, natoms, **neighbours)
virial, _ = ops.prod_virial_se_a(net, derivative, distances, nlist, natoms, **neighbours)
ewald = (coordinates[0], random.normal(size=12), [12], box[0])
results = {
    "descriptor": descriptor,
    "force": force,
    "virial": virial,
    "force gradient": gradients.prod_force_se_a_grad(
        force, net, derivative, nlist, natoms, **neighbours
    ),
    "virial gradient": gradients.prod_virial_se_a_grad(
        virial, net, derivative, distances, nlist, natoms, **neighbours
    ),
    "ewald force": ops.ewald_recp(*ewald, ewald_beta=0.4, ewald_h=1)[1],
    "gelu": ops.gelu_custom(net),
    "ops": [sum(name[0].isupper() for name in dir(each)) for each in (ops, gradients)],
}
print(json.dumps({name: np.ravel(value).tolist() for name, value in results.items()}))
