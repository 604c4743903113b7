# A Ray cluster on AWS: one CPU head, and spot GPU workers that come and go with the work. See docs/cluster.md.
# It passes Ray's schema, but no launch on a cloud has been tried. Fill in both ImageId lines, then from this folder:
#   ray up cluster.yaml
# Eight workers take 32 vCPUs of the quota "All G and VT Spot Instance Requests", which is 0 in a new account.
cluster_name: speakeasy
max_workers: 8
upscaling_speed: 8.0
idle_timeout_minutes: 5
auth_mode: token

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

head_node_type: head

available_node_types:
  head:
    resources: { CPU: 0 } # it runs the driver and no actors
    node_config:
      InstanceType: m6i.xlarge
      ImageId: ami-FILL-IN # Ubuntu 24.04 with a current NVIDIA driver; Ray's default image is too old for torch
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs: { VolumeSize: 150, VolumeType: gp3 }
  gpu:
    min_workers: 0
    max_workers: 8
    resources: { CPU: 4, GPU: 1 }
    node_config:
      InstanceType: g6.xlarge
      ImageId: ami-FILL-IN # the same image
      InstanceMarketOptions: { MarketType: spot }
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs: { VolumeSize: 150, VolumeType: gp3 }

# Only the list of dependencies goes here. The code travels with each job, as its working folder.
file_mounts:
  ~/speakeasy/pyproject.toml: ./pyproject.toml
  ~/speakeasy/constraints.txt: ./constraints.txt

# These run once on each node. A job's runtime_env would install torch for every job, within a 600-second limit.
setup_commands:
  - sudo apt-get update && sudo apt-get -o DPkg::Lock::Timeout=600 install --yes python3-venv
  - python3 -m venv ~/venv && ~/venv/bin/pip install uv
  - >-
    cd ~/speakeasy && ~/venv/bin/uv pip install --python ~/venv/bin/python --compile-bytecode
    --constraint constraints.txt --requirement pyproject.toml boto3
  - grep -q /venv/bin ~/.bashrc || echo 'export PATH="$HOME/venv/bin:$PATH"' >> ~/.bashrc

# Whoever reaches the dashboard can run code on the cluster, so it listens on loopback: `ray dashboard` tunnels to it.
head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; ray start --head --port=6379 --object-manager-port=8076 --dashboard-host=127.0.0.1
    --autoscaling-config=~/ray_bootstrap_config.yaml --disable-usage-stats

worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379 --object-manager-port=8076
