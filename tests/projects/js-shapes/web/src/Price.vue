<script setup lang="ts">
const { net } = defineProps({ net: { type: Number, required: true } });
defineEmits<{ paid: [] }>();
const gross = net * 2;
</script>

<template>{{ gross }}</template>
