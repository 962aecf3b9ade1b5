<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
  <object type="Machine" os_index="0" cpuset="0x3" complete_cpuset="0x3" nodeset="0x3" complete_nodeset="0x3" allowed_cpuset="0x3" allowed_nodeset="0x3">
    <info name="Description" value="The invented machine of the test double: CPU 0 has GPUs 2 and 3, and CPU 1 has GPUs 0 and 1."/>
    <object type="Package" os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1">
      <object type="NUMANode" os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1"/>
      <object type="Core" os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1">
        <object type="PU" os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1"/>
      </object>
      <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="00db:[a2-a3]">
        <object type="PCIDev" pci_busid="00db:a2:00.0" pci_type="0302 [10de:0001] [0000:0000] 01"/>
        <object type="PCIDev" pci_busid="00db:a3:00.0" pci_type="0302 [10de:0001] [0000:0000] 01"/>
      </object>
    </object>
    <object type="Package" os_index="1" cpuset="0x2" complete_cpuset="0x2" nodeset="0x2" complete_nodeset="0x2">
      <object type="NUMANode" os_index="1" cpuset="0x2" complete_cpuset="0x2" nodeset="0x2" complete_nodeset="0x2"/>
      <object type="Core" os_index="1" cpuset="0x2" complete_cpuset="0x2" nodeset="0x2" complete_nodeset="0x2">
        <object type="PU" os_index="1" cpuset="0x2" complete_cpuset="0x2" nodeset="0x2" complete_nodeset="0x2"/>
      </object>
      <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="00db:[a0-a1]">
        <object type="PCIDev" pci_busid="00db:a0:00.0" pci_type="0302 [10de:0001] [0000:0000] 01"/>
        <object type="PCIDev" pci_busid="00db:a1:00.0" pci_type="0302 [10de:0001] [0000:0000] 01"/>
      </object>
    </object>
  </object>
</topology>
