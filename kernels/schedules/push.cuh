// Every schedule that pushes. A new one needs a file, and a line here.
#pragma once
#include "schedules/blocks.cuh"
#include "schedules/degree.cuh"
#include "schedules/groups.cuh"
#include "schedules/split.cuh"
#include "schedules/staged.cuh"
#include "schedules/tables.cuh"

#define PUSH_KERNELS(Method, Rule)            \
  KERNEL(push_blocks, Method<Rule, Blocks>)   \
  KERNEL(push_degree, Method<Rule, ByDegree>) \
  KERNEL(push_groups, Method<Rule, Groups>)   \
  KERNEL(push_split, Method<Rule, Split>)     \
  KERNEL(push_staged, Method<Rule, Staged>)   \
  KERNEL(push_tables, Method<Rule, Tables>)
