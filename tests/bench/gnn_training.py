"""Trains a two-layer graph network in plain PyTorch. Usage: gnn_training.py STEPS SECONDS

Stops at either limit, and prints the number of steps and their seconds.
"""

import sys
import time

import torch

NODE_COUNT, EDGE_COUNT, FEATURE_COUNT, HIDDEN_COUNT, CLASS_COUNT = 20_000, 200_000, 128, 64, 16


def aggregate_neighbours(features, sources, destinations):
    messages = features.index_select(0, sources)
    return torch.zeros_like(features).index_add_(0, destinations, messages)


def main():
    torch.manual_seed(1)
    torch.set_default_device("cuda")
    sources = torch.randint(NODE_COUNT, (EDGE_COUNT,))
    destinations = (torch.rand(EDGE_COUNT) ** 4 * (NODE_COUNT - 1)).long()  # a few large hubs
    features = torch.randn(NODE_COUNT, FEATURE_COUNT)
    labels = torch.randint(CLASS_COUNT, (NODE_COUNT,))
    layers = torch.nn.ModuleList(
        [torch.nn.Linear(FEATURE_COUNT, HIDDEN_COUNT), torch.nn.Linear(HIDDEN_COUNT, CLASS_COUNT)]
    )
    optimizer = torch.optim.Adam(layers.parameters())
    start_seconds = time.monotonic()
    step_count = 0
    while step_count < float(sys.argv[1]) and time.monotonic() - start_seconds < float(sys.argv[2]):
        step_count += 1
        hidden = aggregate_neighbours(layers[0](features), sources, destinations).relu()
        logits = aggregate_neighbours(layers[1](hidden), sources, destinations)
        loss = torch.nn.functional.cross_entropy(logits, labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    torch.cuda.synchronize()
    print(step_count, time.monotonic() - start_seconds)


main()
